package dev.faro.shuffle.rapids;

import static java.lang.invoke.MethodType.fromMethodDescriptorString;
import static java.lang.invoke.MethodType.methodType;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.jspecify.annotations.Nullable;

/**
 * Resolves every reference of a package's classes now. The JVM would resolve each at its first use,
 * which is in the middle of a query.
 */
final class LinkCheck {
  private final ClassLoader loader;
  private final String ownPackage;
  private final List<String> problems = new ArrayList<>();
  private final Set<String> found = new HashSet<>();
  private final Deque<String> unchecked = new ArrayDeque<>();

  private LinkCheck(String entry, ClassLoader loader) {
    this.loader = loader;
    this.ownPackage = entry.substring(0, entry.lastIndexOf('.') + 1).replace('.', '/');
  }

  /**
   * Checks and initializes a class, and the classes of its package that it leads to. No class of
   * another package is initialized, unless they do that. Returns what does not link.
   */
  static List<String> of(String entry, ClassLoader loader) {
    LinkCheck check = new LinkCheck(entry, loader);
    check.find(entry.replace('.', '/'));
    for (String name; (name = check.unchecked.poll()) != null; ) {
      check.checkClass(name);
    }
    return check.problems;
  }

  private void find(String name) {
    if (name.startsWith(ownPackage) && found.add(name)) {
      unchecked.add(name);
    }
  }

  private void checkClass(String name) {
    attempt(
        () -> {
          Class<?> type = Class.forName(name.replace('/', '.'), true, loader);
          try (InputStream bytes = loader.getResourceAsStream(name + ".class")) {
            new ClassReader(bytes).accept(new Members(type), ClassReader.SKIP_DEBUG);
          }
          checkOverrides(type);
        });
  }

  private interface Resolution {
    void run() throws ReflectiveOperationException, IOException;
  }

  private void attempt(Resolution resolution) {
    try {
      resolution.run();
    } catch (ReflectiveOperationException | IOException | LinkageError | RuntimeException e) {
      problems.add(e.toString());
    }
  }

  private Class<?> load(String name) throws ClassNotFoundException {
    find(name);
    return Class.forName(name.replace('/', '.'), false, loader);
  }

  /** A public method that overrides nothing links, but its hook would never be called. */
  private static void checkOverrides(Class<?> type) throws NoSuchMethodException {
    Class<?> parent = type.getSuperclass();
    if (parent == null || parent.getName().matches("(java|scala)\\..*")) {
      return;
    }
    Set<String> inherited =
        Stream.concat(Stream.of(parent), Stream.of(type.getInterfaces()))
            .flatMap(each -> Stream.of(each.getMethods()))
            .map(LinkCheck::signature)
            .collect(toSet());
    // A method of a generic parent is overridden by a bridge of the same name.
    Map<String, Boolean> overrides = new TreeMap<>();
    for (Method method : type.getDeclaredMethods()) {
      if (Modifier.isPublic(method.getModifiers()) && !Modifier.isStatic(method.getModifiers())) {
        overrides.merge(
            method.getName(), inherited.contains(signature(method)), Boolean::logicalOr);
      }
    }
    overrides.values().removeIf(overridden -> overridden);
    if (!overrides.isEmpty()) {
      throw new NoSuchMethodException(parent.getName() + " has no " + overrides.keySet());
    }
  }

  private static String signature(Method method) {
    return method.getName()
        + methodType(method.getReturnType(), method.getParameterTypes()).descriptorString();
  }

  private final class Members extends ClassVisitor {
    private final MethodHandles.Lookup lookup;

    Members(Class<?> type) throws IllegalAccessException {
      super(Opcodes.ASM9);
      this.lookup = MethodHandles.privateLookupIn(type, MethodHandles.lookup());
    }

    @Override
    public MethodVisitor visitMethod(
        int access,
        String name,
        String descriptor,
        @Nullable String signature,
        String @Nullable [] exceptions) {
      return new References(lookup);
    }
  }

  private final class References extends MethodVisitor {
    private final MethodHandles.Lookup lookup;

    References(MethodHandles.Lookup lookup) {
      super(Opcodes.ASM9);
      this.lookup = lookup;
    }

    @Override
    public void visitTypeInsn(int opcode, String name) {
      attempt(() -> load(name));
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
      attempt(
          () -> {
            Class<?> type = fromMethodDescriptorString("()" + descriptor, loader).returnType();
            boolean isStatic = opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC;
            var unused =
                isStatic
                    ? lookup.findStaticGetter(load(owner), name, type)
                    : lookup.findGetter(load(owner), name, type);
          });
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      if (!owner.startsWith("java/") && !owner.startsWith("[")) {
        boolean isStatic = opcode == Opcodes.INVOKESTATIC;
        attempt(() -> resolve(load(owner), name, descriptor, isStatic, isInterface));
      }
    }

    @Override
    public void visitInvokeDynamicInsn(
        String name, String descriptor, Handle bootstrap, Object... arguments) {
      for (Object argument : arguments) {
        if (argument instanceof Handle method && method.getTag() >= Opcodes.H_INVOKEVIRTUAL) {
          int opcode =
              method.getTag() == Opcodes.H_INVOKESTATIC
                  ? Opcodes.INVOKESTATIC
                  : Opcodes.INVOKEVIRTUAL;
          visitMethodInsn(
              opcode, method.getOwner(), method.getName(), method.getDesc(), method.isInterface());
        }
      }
    }

    private void resolve(
        Class<?> owner, String name, String descriptor, boolean isStatic, boolean isInterface)
        throws ReflectiveOperationException {
      if (owner.isInterface() != isInterface) {
        throw new IncompatibleClassChangeError(owner + " has changed its kind");
      }
      MethodType method = fromMethodDescriptorString(descriptor, loader);
      if (name.equals("<init>")) {
        resolveConstructor(owner, descriptor, method);
      } else {
        var unused =
            isStatic
                ? lookup.findStatic(owner, name, method)
                : lookup.findVirtual(owner, name, method);
      }
    }

    /** Java cannot choose a parent's constructor at run time, so a class has one for each Scala. */
    private void resolveConstructor(Class<?> owner, String descriptor, MethodType method)
        throws ReflectiveOperationException {
      try {
        var unused = lookup.findConstructor(owner, method);
      } catch (NoSuchMethodException e) {
        String seq = "Lscala/collection/Seq;";
        String immutableSeq = "Lscala/collection/immutable/Seq;";
        String twin =
            descriptor.contains(seq)
                ? descriptor.replace(seq, immutableSeq)
                : descriptor.replace(immutableSeq, seq);
        var unused = lookup.findConstructor(owner, fromMethodDescriptorString(twin, loader));
      }
    }
  }
}
