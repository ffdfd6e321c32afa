"""The trusted side of a job: fetching, rendering and emitting, in the runner, in local processes or on a cluster."""
