"""`python -m ringspec` is the `ringspec` command."""

from ringspec.cli import main

raise SystemExit(main())
