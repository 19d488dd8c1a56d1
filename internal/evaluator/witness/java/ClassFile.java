package scoreline.witness;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A class file, laid out as in chapter 4 of the JVM specification. */
final class ClassFile {
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, STRING = 8, METHOD = 10, INTERFACE_METHOD = 11, NAME_AND_TYPE = 12;
    /** The size of a constant, by its tag. */
    private static final int[] SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int ACONST_NULL = 0x01, LDC_W = 0x13, ALOAD_0 = 0x2a, RETURN = 0xb1, INVOKESPECIAL = 0xb7, INVOKESTATIC = 0xb8;
    private static final int PRIVATE = 0x0002, STATIC = 0x0008, SYNTHETIC = 0x1000;
    private static final int POOL_SIZE_AT = 8;

    private final ByteBuffer file;
    private final String[] texts;
    private final int[] places;
    private final ByteArrayOutputStream newConstants = new ByteArrayOutputStream(), newMethods = new ByteArrayOutputStream();
    private final DataOutputStream constants = new DataOutputStream(newConstants), methods = new DataOutputStream(newMethods);
    private int poolSize;

    ClassFile(byte[] original) {
        file = ByteBuffer.wrap(original.clone());
        skip(POOL_SIZE_AT);
        poolSize = next();
        texts = new String[poolSize];
        places = new int[poolSize];
        readConstants();
    }

    boolean mentions(String part) {
        for (String text : texts) {
            if (text != null && text.contains(part)) {
                return true;
            }
        }
        return false;
    }

    /** Lists the class and the name of each method that it calls. */
    List<String[]> calls() {
        List<String[]> calls = new ArrayList<>();
        for (int at : places) {
            if (at > 0 && (file.get(at) == METHOD || file.get(at) == INTERFACE_METHOD)) {
                calls.add(new String[] {nameOf(at + 1), nameOf(at + 3)});
            }
        }
        return calls;
    }

    private String nameOf(int referenceAt) {
        return texts[file.getChar(places[file.getChar(referenceAt)] + 1)];
    }

    /**
     * Returns the file with the named methods calling {@link Events#hear} first. They must return nothing, and take one or two objects.
     * Each is renamed, and a method with no branches takes its place, so no code moves and no stack map changes.
     */
    byte[] tap(List<String> names) throws IOException {
        int poolEnd = file.position();
        skip(2);
        int self = next();
        skip(2);
        skip(2 * next());
        for (int fields = next(); fields > 0; fields--) {
            skip(6);
            skipAttributes();
        }
        int countAt = file.position(), count = next(), added = 0;
        for (int i = 0; i < count; i++) {
            int at = file.position(), access = next(), name = next(), type = next();
            skipAttributes();
            if (names.contains(texts[name]) && (access & (PRIVATE | STATIC)) == 0 && texts[type].matches("\\((L[^;]+;){1,2}\\)V")) {
                int renamed = text(texts[name] + "$witnessed");
                file.putShort(at, (short) (access & ~7 | PRIVATE | SYNTHETIC)).putShort(at + 2, (short) renamed);
                addMethod(access, name, type, constant(METHOD, self, constant(NAME_AND_TYPE, renamed, type)));
                added++;
            }
        }
        int methodsEnd = file.position();
        byte[] bytes = file.putShort(POOL_SIZE_AT, (short) poolSize).putShort(countAt, (short) (count + added)).array();
        ByteArrayOutputStream result = new ByteArrayOutputStream();
        result.write(bytes, 0, poolEnd);
        newConstants.writeTo(result);
        result.write(bytes, poolEnd, methodsEnd - poolEnd);
        newMethods.writeTo(result);
        result.write(bytes, methodsEnd, bytes.length - methodsEnd);
        return result.toByteArray();
    }

    private void addMethod(int access, int name, int type, int original) throws IOException {
        boolean two = texts[type].indexOf(';') != texts[type].lastIndexOf(';');
        int signature = constant(NAME_AND_TYPE, text("hear"), text("(Ljava/lang/String;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)V"));
        ByteBuffer code = ByteBuffer.allocate(32);
        code.put((byte) LDC_W).putShort((short) constant(STRING, name));
        code.put((byte) ALOAD_0).put((byte) (ALOAD_0 + 1)).put((byte) (two ? ALOAD_0 + 2 : ACONST_NULL));
        code.put((byte) INVOKESTATIC).putShort((short) constant(METHOD, constant(CLASS, text("scoreline/witness/Events")), signature));
        for (int local = 0; local < (two ? 3 : 2); local++) {
            code.put((byte) (ALOAD_0 + local));
        }
        code.put((byte) INVOKESPECIAL).putShort((short) original).put((byte) RETURN);

        for (int value : new int[] {access, name, type, 1, text("Code")}) {
            methods.writeShort(value);
        }
        methods.writeInt(12 + code.position());
        methods.writeShort(4); // the stack's depth
        methods.writeShort(3); // locals
        methods.writeInt(code.position());
        methods.write(code.array(), 0, code.position());
        methods.writeInt(0); // no handlers and no attributes
    }

    private void readConstants() {
        for (int i = 1; i < texts.length; i++) {
            places[i] = file.position();
            int tag = file.get();
            if (tag == UTF8) {
                int length = next();
                texts[i] = new String(file.array(), file.position(), length, StandardCharsets.UTF_8);
                skip(length);
            }
            skip(SIZES[tag]);
            if (tag == LONG || tag == DOUBLE) {
                i++;
            }
        }
    }

    private int text(String text) throws IOException {
        constants.writeByte(UTF8);
        constants.writeUTF(text);
        return poolSize++;
    }

    private int constant(int tag, int... parts) throws IOException {
        constants.writeByte(tag);
        for (int part : parts) {
            constants.writeShort(part);
        }
        return poolSize++;
    }

    private void skipAttributes() {
        for (int attributes = next(); attributes > 0; attributes--) {
            skip(2);
            skip(file.getInt());
        }
    }

    private int next() {
        return file.getChar();
    }

    private void skip(int bytes) {
        file.position(file.position() + bytes);
    }
}
