"""What a process has: its devices, its ranks, its terminal, its errors and its limits."""
