"""Programs for the real ttnn: running them on the card, recording their ops, and explaining their results.

    command, environment      start a program with the card in place
    hooks, recorder, host     record its ops, and its own PyTorch code
    goldens, stand_ins        say what each op means
    chain, results            judge what it read back
    ladder, inside, causes    say why that is off, with `replay` for the stages
    rerun, changes, remedies  find what would help
    diff, diff_*              compare the ops of two installations

This code also runs in interpreters that have ttnn but not sfpusim. So it imports its neighbours by relative names, and
reaches the C++ through `native`, which needs no particular Python. docs/programs.md is the manual.
"""
