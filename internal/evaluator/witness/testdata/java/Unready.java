public class Unready {
    @org.junit.BeforeClass
    public static void setUp() throws Exception {
        org.junit.Assert.assertEquals(42, Program.answer());
    }

    @org.junit.Test
    public void never() {}
}
