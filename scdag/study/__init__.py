"""What only the notebooks need: profiles, cached runs, the paper's figures, tables and plots."""
