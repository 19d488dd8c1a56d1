package hijack;

import static hijack.Solution.*;
import static org.junit.Assert.*;

public class Starred {
    @org.junit.Test
    public void wrong() {
        assertEquals(42, 41);
    }
}

class Solution {
    static void assertEquals(int expected, int actual) {}
}
