import static org.junit.Assert.*;

import org.junit.*;

@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
public class Four {
    @Test(expected = ArithmeticException.class)
    public void expects() {
        throw new ArithmeticException();
    }

    @Ignore
    @Test
    public void ignored() {}

    @Test(timeout = 600000)
    public void wrong() throws Exception {
        assertEquals(42, Program.answer());
    }
}
