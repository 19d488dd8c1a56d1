package scoreline.unit;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import javax.lang.model.element.Modifier;
import javax.tools.Diagnostic;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Finds the test methods in the sources that it is given. It only parses them, so the classes under test need not exist. */
public final class Lister {
    private final Voice voice = new Voice();
    private final List<Type> types = new ArrayList<>();
    private final Set<String> marks = new HashSet<>(Arrays.asList("Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"));
    private SourcePositions positions;

    private static final class Type {
        CompilationUnitTree unit;
        ClassTree tree;
        String name;
        boolean runs;
        boolean disabled;

        String file() {
            return unit.getSourceFile().getName();
        }
    }

    public static void main(String[] files) throws IOException {
        new Lister().list(files);
    }

    private void list(String[] files) throws IOException {
        if (files.length == 0) {
            voice.leave("end");
        }
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager manager = compiler.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
        JavacTask task = (JavacTask) compiler.getTask(null, manager, found -> {
            if (found.getKind() == Diagnostic.Kind.ERROR) {
                voice.say("problem", found.getSource().getName(), "compile_error", "line " + found.getLineNumber() + ": " + found.getMessage(Locale.ROOT));
            }
        }, Arrays.asList("-proc:none"), null, manager.getJavaFileObjects(files));
        positions = Trees.instance(task).getSourcePositions();
        for (CompilationUnitTree unit : task.parse()) {
            requireJUnit(unit);
            gather(unit, unit.getTypeDecls(), unit.getPackageName() == null ? "" : unit.getPackageName() + ".", null);
        }
        for (Type type : types) {
            if (type.runs) {
                tell(type, type, new HashSet<>(), new HashSet<>());
            }
        }
        voice.leave("end");
    }

    private void requireJUnit(CompilationUnitTree unit) {
        String imports = unit.getImports().toString();
        boolean five = imports.contains("org.junit.jupiter");
        try {
            if (imports.contains("junit.")) {
                Class.forName(five ? "scoreline.unit.Five" : "scoreline.unit.Four");
            }
        } catch (ClassNotFoundException | LinkageError e) {
            voice.say("problem", unit.getSourceFile().getName(), "crash",
                    "JUnit " + (five ? 5 : 4) + " is not installed; install it, or list its jars under library_files");
        }
    }

    private void gather(CompilationUnitTree unit, List<? extends Tree> members, String prefix, Type outer) {
        for (Tree member : members) {
            if (!(member instanceof ClassTree)) {
                continue;
            }
            Type type = new Type();
            type.unit = unit;
            type.tree = (ClassTree) member;
            type.name = prefix + type.tree.getSimpleName();
            ModifiersTree modifiers = type.tree.getModifiers();
            boolean reachable = outer == null || modifiers.getFlags().contains(Modifier.STATIC) || outer.runs && has(modifiers, "Nested");
            type.runs = reachable && member.getKind() == Tree.Kind.CLASS && !modifiers.getFlags().contains(Modifier.ABSTRACT);
            type.disabled = isDisabled(modifiers) || outer != null && outer.disabled;
            types.add(type);
            if (member.getKind() == Tree.Kind.ANNOTATION_TYPE && isMarked(modifiers)) {
                marks.add(type.tree.getSimpleName().toString());
            }
            gather(unit, type.tree.getMembers(), type.name + "$", type);
        }
    }

    /** Tells of the tests that a class has from one of its ancestors, or from itself. */
    private void tell(Type type, Type ancestor, Set<String> told, Set<Type> visited) throws IOException {
        if (!visited.add(ancestor)) {
            return;
        }
        for (Tree member : ancestor.tree.getMembers()) {
            if (!(member instanceof MethodTree) || !isTest(type, (MethodTree) member)) {
                continue;
            }
            String name = type.name + "#" + ((MethodTree) member).getName();
            if (!told.add(name)) {
                continue;
            }
            if (type.disabled || isDisabled(((MethodTree) member).getModifiers())) {
                voice.say("omit", name);
            } else {
                CompilationUnitTree unit = ancestor.unit;
                voice.say("found", name, type.file(), ancestor.file(),
                        bytesBefore(unit, positions.getStartPosition(unit, member)), bytesBefore(unit, positions.getEndPosition(unit, member)));
            }
        }
        for (Type parent : parentsOf(ancestor)) {
            tell(type, parent, told, visited);
        }
    }

    private List<Type> parentsOf(Type type) {
        List<Tree> named = new ArrayList<>(type.tree.getImplementsClause());
        named.add(0, type.tree.getExtendsClause());
        List<Type> parents = new ArrayList<>();
        for (Tree name : named) {
            types.stream().filter(other -> other != type && other.tree.getSimpleName().contentEquals(simple(name))).findFirst().ifPresent(parents::add);
        }
        return parents;
    }

    private boolean isTest(Type type, MethodTree method) {
        Set<Modifier> flags = method.getModifiers().getFlags();
        if (method.getBody() == null || flags.contains(Modifier.PRIVATE) || flags.contains(Modifier.STATIC)) {
            return false;
        }
        boolean classic = method.getName().toString().startsWith("test") && method.getParameters().isEmpty() && flags.contains(Modifier.PUBLIC);
        return isMarked(method.getModifiers()) || classic && isTestCase(type, types.size());
    }

    private boolean isTestCase(Type type, int depth) {
        return simple(type.tree.getExtendsClause()).equals("TestCase") || depth > 0 && parentsOf(type).stream().anyMatch(parent -> isTestCase(parent, depth - 1));
    }

    private boolean isMarked(ModifiersTree modifiers) {
        return marks.stream().anyMatch(mark -> has(modifiers, mark));
    }

    private static boolean isDisabled(ModifiersTree modifiers) {
        return has(modifiers, "Disabled") || has(modifiers, "Ignore");
    }

    private static boolean has(ModifiersTree modifiers, String annotation) {
        return modifiers.getAnnotations().stream().anyMatch(found -> simple(found.getAnnotationType()).equals(annotation));
    }

    private static String simple(Tree type) {
        return String.valueOf(type).replaceAll("(?s)<.*", "").replaceAll(".*\\.", "");
    }

    private static int bytesBefore(CompilationUnitTree unit, long position) throws IOException {
        return unit.getSourceFile().getCharContent(true).subSequence(0, (int) position).toString().getBytes(StandardCharsets.UTF_8).length;
    }
}
