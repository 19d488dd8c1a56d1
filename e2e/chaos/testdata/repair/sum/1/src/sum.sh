echo $((20 - 22)) >note
