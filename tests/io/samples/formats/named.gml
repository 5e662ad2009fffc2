graph [
  directed 1
  node [
    id 0
    label "Zo&#235;"
    omega 0.5
  ]
  node [
    id 1
    label "a, b"
    omega 1.5
  ]
  node [
    id 2
    label "<c&#38;d>"
    omega 2.5
  ]
  node [
    id 3
    label "=e"
    omega 3.5
  ]
  edge [
    source 0
    target 3
    weight 3.0
    length 30.0
  ]
  edge [
    source 1
    target 0
    weight 2.0
    length 20.0
  ]
  edge [
    source 2
    target 1
    weight 0.5
    length 5.0
  ]
  edge [
    source 3
    target 2
    weight 1.0
    length 10.0
  ]
]
