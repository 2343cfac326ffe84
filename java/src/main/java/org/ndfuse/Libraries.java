package org.ndfuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Unpacks the native libraries from the jars, once for each user and version, and loads them.
 *
 * <p>Each jar has an index: a hash of its libraries, and then the size and name of each. They go to
 * a folder that is named after the hashes.
 */
final class Libraries {
  private static final String RESOURCES = "native/linux-x86_64/";
  private static final String ENTRY = "ndfuse/libndfuse_jni.so";

  private final List<String> names = new ArrayList<>();
  private final List<Long> sizes = new ArrayList<>();
  private String version = "libraries";

  private Libraries() {}

  static void load() {
    try {
      String built = System.getProperty("ndfuse.library");
      loadOwnCopy(built != null ? Path.of(built) : new Libraries().unpacked().resolve(ENTRY));
    } catch (IOException error) {
      throw new UnsatisfiedLinkError(
          "ndfuse cannot unpack its libraries (" + error + "); name a folder in -Dndfuse.cache");
    }
  }

  /** The JVM lets only one class loader have a file, so each further loader gets a copy. */
  private static void loadOwnCopy(Path library) throws IOException {
    try {
      System.load(library.toString());
    } catch (UnsatisfiedLinkError error) {
      if (!error.getMessage().contains("in another classloader")) {
        throw new UnsatisfiedLinkError(error.getMessage()
            + "; if that folder forbids programs, name another in -Dndfuse.cache");
      }
      Path copy = Files.createTempFile(library.getParent(), "jni", ".so");
      try {
        Files.copy(library, copy, StandardCopyOption.REPLACE_EXISTING);
        System.load(copy.toString());
      } finally {
        Files.delete(copy);
      }
    }
  }

  private Path unpacked() throws IOException {
    String platform = System.getProperty("os.name") + " " + System.getProperty("os.arch");
    if (!platform.equals("Linux amd64") || !readIndex("base")) {
      throw new UnsatisfiedLinkError("this jar of ndfuse has no libraries for " + platform);
    }
    readIndex("gpl");
    Path folder = cache().resolve(version);
    for (int i = 0; i < names.size(); i++) {
      Path file = folder.resolve(names.get(i));
      if (!Files.isRegularFile(file) || Files.size(file) != sizes.get(i)) {
        unpack(names.get(i), file);
      }
    }
    return folder;
  }

  private boolean readIndex(String jar) throws IOException {
    try (InputStream index = Libraries.class.getResourceAsStream(RESOURCES + jar + ".index")) {
      if (index == null) {
        return false;
      }
      String[] words = new String(index.readAllBytes(), UTF_8).split(" ");
      version += "-" + words[0];
      for (int i = 1; i < words.length; i += 2) {
        sizes.add(Long.valueOf(words[i]));
        names.add(words[i + 1]);
      }
      return true;
    }
  }

  /** Other processes may do the same meanwhile, and so a file takes its name only when whole. */
  private static void unpack(String name, Path file) throws IOException {
    Files.createDirectories(file.getParent());
    Path partial = Files.createTempFile(file.getParent(), "partial", null);
    try (InputStream bytes = Libraries.class.getResourceAsStream(RESOURCES + name)) {
      if (bytes == null) {
        throw new IOException("the jar lacks " + name);
      }
      Files.copy(bytes, partial, StandardCopyOption.REPLACE_EXISTING);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** A service often has no home that it may write, and then uses the folder of temporaries. */
  private static Path cache() throws IOException {
    String chosen = System.getProperty("ndfuse.cache");
    if (chosen != null) {
      return ownFolder(Path.of(chosen));
    }
    Path home = Path.of(System.getProperty("user.home"));
    String caches = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    Path usual = caches.isEmpty() ? home.resolve(".cache") : Path.of(caches);
    Path temporaries = Path.of(System.getProperty("java.io.tmpdir"));
    try {
      return ownFolder(usual.isAbsolute() ? usual : temporaries);
    } catch (FileSystemException refused) {
      return ownFolder(temporaries);
    }
  }

  /** A folder that no other user can have put a library in. */
  private static Path ownFolder(Path parent) throws IOException {
    Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    Set<PosixFilePermission> onlyOwner = PosixFilePermissions.fromString("rwx------");
    Path folder = parent.toAbsolutePath().resolve("ndfuse-java-" + user);
    Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(onlyOwner));
    LinkOption itself = LinkOption.NOFOLLOW_LINKS;
    if (!user.equals(Files.getAttribute(folder, "unix:uid", itself))
        || !onlyOwner.equals(
            Files.readAttributes(folder, PosixFileAttributes.class, itself).permissions())) {
      throw new FileSystemException(folder.toString(), null, "others can write there");
    }
    return folder;
  }
}
