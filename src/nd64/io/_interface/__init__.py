"""What a format must provide, and the kinds of stored tensor that its reader can return."""
