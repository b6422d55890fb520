"""What an array is: the class, its dtypes and its device."""
