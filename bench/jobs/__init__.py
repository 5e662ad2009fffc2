"""What is timed from Python: the kernels' peers, the studies, the survey and the driven models."""
