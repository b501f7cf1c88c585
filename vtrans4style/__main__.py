import sys

from vtrans4style.cli import program

if __name__ == "__main__":
    sys.exit(program())
