"""Runs a job's lanes on the workers of a Dask cluster."""

from docpipes.job.lanes.cluster.dispatch import ClusterLane

__all__ = ["ClusterLane"]
