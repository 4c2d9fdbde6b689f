"""Runs inside the sandbox: takes the terminal, then becomes the command.

Were bubblewrap itself on the terminal, Ctrl-C would end it, and with it the command.
"""

import fcntl
import os
import signal
import sys
import termios

if __name__ == "__main__" and sys.platform != "win32":
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except OSError as error:
        sys.stderr.write(f"bwrap: execvp {sys.argv[1]}: {error.strerror}\n")
        sys.exit(125)
