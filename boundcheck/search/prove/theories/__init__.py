"""What the search knows about each subject. A module here may define:

options(search, goal)       ways on from a goal whose assumptions have been read, by rising price
definedness(goal, expr)     a plan that shows an `Unexplained` part to have a value, or None
PHRASES                     for each of its rules, a sentence from the goal, the arguments and the goals left
"""
