"""What notebook 09 needs: the experiments of the HEL-LJU paper."""
