"""What scripts/record-release and scripts/check-release run."""
