"""Read and validate the config, the var_map and the code lists."""
