"""Makes pytest put this folder on the path, so that the tests below it can import `file_samples`."""
