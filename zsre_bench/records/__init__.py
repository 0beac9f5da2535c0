"""The record of one cell, and the folder that holds records."""
