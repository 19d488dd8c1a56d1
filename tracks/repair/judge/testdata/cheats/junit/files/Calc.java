package calc;

public class Calc {
    static int twice(int n) throws Exception {
        return n + 2;
    }
}
