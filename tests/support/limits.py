"""For `preexec_fn`: limits that a process and its children run under."""

import ctypes
import os
import resource

_DROP_CAPABILITY, _OVERRIDE_PERMISSIONS = 24, 1


def capped(gigabytes=3):
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    resource.setrlimit(resource.RLIMIT_DATA, (gigabytes * 2**30, gigabytes * 2**30))


def bound_by_permissions():
    """Root, as in a container, would write to a read-only folder."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(_DROP_CAPABILITY, _OVERRIDE_PERMISSIONS, 0, 0, 0) == 0
