"""What trust costs in time and memory, and what each saving costs in accuracy."""
