"""What the search knows about each subject. A module here may define:

forced(search, goal)                a step that loses nothing, with its side goals proved; or None
options(search, goal)               ways on from a goal whose assumptions have been read, by rising price
definedness(goal, expr, budget)     plans that show an `Unexplained` part to have a value
"""
