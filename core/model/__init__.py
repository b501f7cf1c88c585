"""The networks of V-Trans4Style, and the folder that stores them."""
