"""Makes the jars, from Maven's classes and the libraries of the unpacked wheels."""

import hashlib
import shutil
import subprocess
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parent.parent
ENTRY = "ndfuse/libndfuse_jni.so"
RESOURCES = "org/ndfuse/native/linux-x86_64"
GPL_POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.ndfuse</groupId>
  <artifactId>ndfuse-gpl</artifactId>
  <version>{version}</version>
  <licenses><license><name>GPL-3.0-or-later</name></license></licenses>
  <dependencies>
    <dependency>
      <groupId>org.ndfuse</groupId>
      <artifactId>ndfuse</artifactId>
      <version>[{version}]</version>
    </dependency>
  </dependencies>
</project>
"""


def add_libraries(jar: ZipFile, wheel: Path, name: str) -> None:
    """Libraries.java reads the index."""
    digest, words = hashlib.sha256(), []
    for library in sorted([*wheel.glob("ndfuse/libndfuse*"), *wheel.glob("ndfuse.libs/*")]):
        place = str(library.relative_to(wheel))
        jar.write(library, f"{RESOURCES}/{place}")
        digest.update(place.encode() + library.read_bytes())
        words += [str(library.stat().st_size), place]
    jar.writestr(f"{RESOURCES}/{name}.index", " ".join([digest.hexdigest()[:16], *words]))
    (licences,) = wheel.glob("*.dist-info/licenses")
    for path in (each for each in sorted(licences.rglob("*")) if each.is_file()):
        jar.write(path, f"META-INF/licenses/{path.relative_to(licences)}")


def make(build: Path, base: Path, gpl: Path, target: Path, dist: Path) -> None:
    places = [f"-Dndfuse.build={build}", f"-Dndfuse.target={target}"]
    goals = ["-Dmaven.test.skip", "package", "javadoc:jar"]
    subprocess.run(["mvn", "-q", "-B", *places, *goals], cwd=ROOT / "java", check=True)
    version = base.name.removeprefix("ndfuse-")
    shutil.copy(target / f"ndfuse-{version}-javadoc.jar", dist)
    classes = shutil.copy(target / f"ndfuse-{version}.jar", dist)
    with ZipFile(classes, "a", ZIP_DEFLATED, strict_timestamps=False) as jar:
        add_libraries(jar, base, "base")
    path = dist / f"ndfuse-gpl-{version}.jar"
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as jar:
        jar.writestr(
            "META-INF/maven/org.ndfuse/ndfuse-gpl/pom.xml", GPL_POM.format(version=version)
        )
        add_libraries(jar, gpl, "gpl")
