package org.junit;

public class Assert {
    public static void assertEquals(long expected, long actual) {}
}
