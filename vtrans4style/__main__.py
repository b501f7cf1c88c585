import sys

from vtrans4style.cli import main

if __name__ == "__main__":
    sys.exit(main())
