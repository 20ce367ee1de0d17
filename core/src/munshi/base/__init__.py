"""What every part needs: errors, shared words, safe files and the layout of the home folder."""
