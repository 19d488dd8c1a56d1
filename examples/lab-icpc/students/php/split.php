<?php
$n = (int) fgets(STDIN);
echo 1, " ", $n - 1, "\n";
