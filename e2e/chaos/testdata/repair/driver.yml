deploy: mkdir -p "$SRC_DIR" && cp "$BUG_DIR/src/sum.sh" "$SRC_DIR"
test: cd "$SRC_DIR" && . ./sum.sh && read -r sum <note && [ "$sum" = {test} ]
