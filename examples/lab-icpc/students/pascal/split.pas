program Split;
var
  n: longint;
begin
  readln(n);
  writeln(n - n div 2, ' ', n div 2);
end.
