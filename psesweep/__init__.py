"""Parameter sweeps on HTCondor that learn their runtimes and finish sooner."""
