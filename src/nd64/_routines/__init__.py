"""NumPy's functions beyond the array API standard. `nd64` loads them on first use.

They are written over lazy arrays and the operations of `_ops`, and so keep the same promises.
"""

import sys

from nd64._routines.aliases import *
from nd64._routines.binning import *
from nd64._routines.bits import *
from nd64._routines.borrowed import *
from nd64._routines.calculus import *
from nd64._routines.choosing import *
from nd64._routines.comparing import *
from nd64._routines.contraction import *
from nd64._routines.convolution import *
from nd64._routines.copies import *
from nd64._routines.formulas import *
from nd64._routines.matrices import *
from nd64._routines.ordering import *
from nd64._routines.padding import *
from nd64._routines.polynomials import *
from nd64._routines.positions import *
from nd64._routines.set_algebra import *
from nd64._routines.shapes import *
from nd64._routines.stacking import *
from nd64._routines.summaries import *

_MODULES = [module for name, module in list(sys.modules.items()) if name.startswith(f"{__name__}.")]
__all__ = sorted(name for module in _MODULES for name in getattr(module, "__all__", ()))
