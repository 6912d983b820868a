"""The vocabulary, with the symbols of `verify.sb` and the lemmas about that setting."""

from verify.sb import *
from verify.vocabulary import *

from verify.lemmas.entries import each_entry, entries_are_small, entries_decide, entrywise, over_entries
from verify.lemmas.entries import hoelder, short_in_l2
from verify.lemmas.iterates import counted, stays_inside
from verify.lemmas.limits import dominated, every_horizon, for_every_horizon, linear_is_not_sublinear
from verify.lemmas.limits import root_is_sublinear
from verify.lemmas.outer_products import adds_each_row, matrix_is_definite, same_matrix, state_is_the_matrix
from verify.lemmas.prediction_errors import bounded, errors_are_bounded, in_the_limit, on_bounded_runs
from verify.lemmas.prediction_errors import square_is_bounded, summed, whatever_the_bounds
from verify.lemmas.roots import large_root, root
from verify.lemmas.step_sizes import falling_steps_suffice, first_order_condition, path_length
from verify.lemmas.step_sizes import tuned_steps_are_no_regret, tuned_steps_move_little, weights_in_set
from verify.oco import is_convex, member, move, movement, on_pairs, on_segments
