@"%~dp0runtime\python.exe" -I -m desktop.launch %*
