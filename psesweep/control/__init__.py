"""State, events, plan and time to actions. No I/O and no clock."""
