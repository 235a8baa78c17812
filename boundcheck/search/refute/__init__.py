"""The search for a point at which a claim fails or has no value. It proposes; the kernel decides.

solving     where sides meet and denominators vanish, along one variable
chart       coordinates in which ends, landmarks and infinity are within reach
margins     how near the claim is to failing at a point
search      simple points, samples, and descents (`descent` is the numerical method)
models      candidates from Z3
disproofs   proofs that the claim fails, where evaluation cannot tell
shrinking   from a witness to the simplest one (`simplicity` is the order)
schedule    `Refuter`, which shares out the work
"""

from boundcheck.search.refute.schedule import Refuter

__all__ = ["Refuter"]
