"""hebbflow"""
