"""Run any analysis over a grid: resumably, on local cores or a cluster, into labelled arrays and figures."""
