import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@TestMethodOrder(MethodOrderer.MethodName.class)
class Five {
    @Disabled
    @Test
    void disabled() {}

    @ParameterizedTest
    @ValueSource(ints = {1, 0})
    void divides(int divisor) {
        assertEquals(1, 1 / divisor);
    }

    @Test
    void wrong() throws Exception {
        assertEquals(42, Program.answer());
    }
}
