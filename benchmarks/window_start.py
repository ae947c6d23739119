"""Time a cold start: when the window is on screen, and when a first answer is in it."""

import time

BEGAN = time.perf_counter()


def main() -> None:
    import sys

    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from ranet.gui.window import MainWindow
    from ranet_resources import SAMPLE_QUERIES, SAMPLE_VIDEO

    application = QApplication([])
    window = MainWindow()
    window.show()
    QTest.qWaitForWindowExposed(window)
    has_torch = "torch" in sys.modules
    print(f"Span shown: {time.perf_counter() - BEGAN:.2f} s (torch imported: {has_torch})")
    if "--shown" in sys.argv:
        window.close()
        return
    window.controller.open([SAMPLE_VIDEO])
    window.query_bar.main.box.setText(SAMPLE_QUERIES[0])
    while not (window.state.main.result or window.state.problem or window.state.missing_weights):
        application.processEvents()
        time.sleep(0.005)
    outcome = "First answer" if window.state.main.result else "No answer"
    print(f"{outcome}: {time.perf_counter() - BEGAN:.2f} s")
    window.close()


if __name__ == "__main__":
    main()
