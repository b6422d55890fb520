"""The functions of the namespace, a module for each subject."""
