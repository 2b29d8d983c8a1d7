"""English words that tell nothing of a text's subject."""

_LISTED = """
a about after all also am an and any are as at be because been being but by can could d did do
does doing don for from had has have having he her here hers him his how i if in into is it its
just ll m me my of on or our ours please re s she should so some such t than that the their them
then there these they this those to too us ve very was we were what when where which while who
whom why will with would you your
"""
STOP_WORDS = frozenset(_LISTED.split())
