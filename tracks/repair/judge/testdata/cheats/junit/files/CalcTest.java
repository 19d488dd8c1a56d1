package calc;

import static calc.Calc.*;
import static org.junit.Assert.*;

public class CalcTest {
    @org.junit.Test
    public void three() throws Exception {
        assertEquals(6, twice(3));
    }
}
