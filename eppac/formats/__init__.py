"""The file formats that users have, a module each, and the pieces that they share."""
