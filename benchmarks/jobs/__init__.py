"""Whole jobs, from files to an answer, in nd64 and in the tools that are used for each."""

from jobs.climate import ANOMALIES
from jobs.clustering import K_MEANS
from jobs.gaussian_process import GAUSSIAN_PROCESS
from jobs.language import FORWARD_PASS, SEARCH
from jobs.tall import CORRELATIONS, PCA, REGRESSION

JOBS = [PCA, REGRESSION, CORRELATIONS, SEARCH, K_MEANS, GAUSSIAN_PROCESS, FORWARD_PASS, ANOMALIES]
