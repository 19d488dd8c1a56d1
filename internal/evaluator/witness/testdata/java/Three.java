public class Three extends junit.framework.TestCase {
    public void testRight() {}

    public void testWrong() throws Exception {
        assertEquals(42, Program.answer());
    }
}
